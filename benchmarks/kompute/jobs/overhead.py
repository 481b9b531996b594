"""Costs that do not grow with the data."""

from collections.abc import Iterator

from benchmarks.job import Job, script_job
from benchmarks.kompute.session import Session, compile_shader

FIRST_RESULT = """
import sys, kp, numpy as np
manager = kp.Manager(int(sys.argv[1]))
source = manager.tensor(np.array([1, 2, 3, 4], np.float32), kp.TensorTypes.host)
output = manager.tensor(np.zeros(4, np.float32), kp.TensorTypes.host)
algorithm = manager.algorithm([source, output], bytes.fromhex(sys.argv[2]), (1, 1, 1))
manager.sequence().eval(kp.OpAlgoDispatch(algorithm))
print(output.data().reshape(2, 2).tolist())
"""


def first_result(session: Session) -> Iterator[Job]:
    spirv = compile_shader("transpose.comp", LOCAL_X=2, LOCAL_Y=2, ROWS=2, COLUMNS=2)
    yield script_job(
        FIRST_RESULT, "[[1.0, 3.0], [2.0, 4.0]]", str(session.device_index), spirv.hex()
    )

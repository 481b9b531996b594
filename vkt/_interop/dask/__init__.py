"""What `vkt.dask` is made of. Only that module and Dask's workers import this package."""

from .requirements import check_dask
from .tasks import raise_faults_after_tasks

check_dask()
# Here, since a worker imports only the module of the task or the buffer that it is sent.
raise_faults_after_tasks()

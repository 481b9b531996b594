"""Under Wine, runs the Linux program that has this launcher's name, and answers as that does.

Wine starts Linux's programs, but neither waits for them nor gives them its pipes. So the streams
and the status pass through files.
"""

import _winapi
import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

SCRIPT = """
    f=$1; shift; set -o pipefail
    { cat "$f/in" | "$@" | cat >"$f/out"; } 2>&1 | cat >"$f/err"
    echo $? >"$f/last"; mv "$f/last" "$f/status"
"""


def for_linux(word: str) -> str:
    if not Path(word).is_absolute():
        return word
    convert = ctypes.windll.kernel32.wine_get_unix_file_name
    convert.restype = ctypes.c_char_p
    return convert(word).decode()


def main() -> int:
    folder = Path(os.environ["LOCALAPPDATA"], f"forwarded-{os.urandom(8).hex()}")
    folder.mkdir()
    tool, words = Path(sys.argv[0]).stem, sys.argv[1:]
    (folder / "in").write_bytes(sys.stdin.buffer.read() if {"-", "--stdin"} & {*words} else b"")
    command = ["bash", "-c", SCRIPT, "bash", *map(for_linux, [str(folder), tool, *words])]
    line, start = subprocess.list2cmdline(command), subprocess.STARTUPINFO()
    _winapi.CreateProcess(r"Z:\bin\bash", line, None, None, False, 0, None, None, start)
    while not (folder / "status").exists():
        time.sleep(0.005)
    sys.stdout.buffer.write((folder / "out").read_bytes())
    sys.stderr.buffer.write((folder / "err").read_bytes())
    status = int((folder / "status").read_bytes())
    for path in folder.iterdir():
        path.unlink()
    folder.rmdir()
    return status


sys.exit(main())

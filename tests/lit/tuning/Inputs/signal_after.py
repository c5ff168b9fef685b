"""signal_after.py SIGNAL LINES LOG COMMAND...: signals the command once its log has grown to so many lines."""

import signal
import subprocess
import sys
import time
from pathlib import Path

name, lines, log, *command = sys.argv[1:]
with subprocess.Popen(command) as process:
    while process.poll() is None and (not Path(log).exists() or Path(log).read_text().count("\n") < int(lines)):
        time.sleep(0.01)
    process.send_signal(signal.Signals[name])
print("status", process.returncode)

"""Importing this lets Ctrl-C end the process at once, with no traceback from a later import.

The training loop sets its own handler, which saves a checkpoint first.
"""

import signal

signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])  # `launch` held it until now

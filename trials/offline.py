"""Keeping a trial away from the network and from the user's own keys. Linux only."""

import fcntl
import os
import socket
import struct
import sys

_INSIDE = "ADDREV_TRIAL_IS_OFFLINE"
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1


def go_offline() -> None:
    """Start this program again with no variable but PATH, and no network but loopback."""
    if _INSIDE not in os.environ:
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", _INSIDE: "1"}
        os.execvpe(
            "unshare", ["unshare", "--net", *as_root, sys.executable, *sys.orig_argv[1:]], env
        )
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))

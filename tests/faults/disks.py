"""A small file system that can be filled up."""

import os
import subprocess
from contextlib import contextmanager, suppress
from itertools import count


@contextmanager
def small_disk(folder, megabytes, files, *, mount=True):
    """A tmpfs where the user may mount one. Elsewhere it is a plain folder, and `is_real` is false."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,nr_inodes={files}", "tmpfs", folder]
    mounted = False
    with suppress(FileNotFoundError):
        mounted = mount and subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield Disk(folder, mounted)
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Disk:
    def __init__(self, folder, is_real):
        self.folder, self.is_real = folder, is_real

    def fill(self, *, spare=0, inodes=False):
        """Leaves `spare` bytes. With `inodes`, not even an empty file or a folder can be made."""
        assert self.is_real
        with (self.folder / "ballast").open("wb") as ballast:
            free = os.statvfs(self.folder)
            size = free.f_bavail * free.f_frsize - spare
            while size > 0:
                try:
                    os.posix_fallocate(ballast.fileno(), 0, size)
                    break
                except OSError:  # someone else has written meanwhile
                    size -= free.f_frsize
        with suppress(OSError):
            for number in count() if inodes else ():
                (self.folder / f"ballast{number}").touch()

    def free(self):
        for ballast in self.folder.glob("ballast*"):
            ballast.unlink()


def forbid_writes(pid, user=None):
    """The stand-in for a full disk: by RLIMIT_FSIZE, the process can write to no file."""
    subprocess.run(["prlimit", f"--pid={pid}", "--fsize=0:"], user=user, capture_output=True)

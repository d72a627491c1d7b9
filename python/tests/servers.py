"""Real servers on loopback, started with `bin/winnow` or the command in `WINNOW_LAUNCHER`."""

import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
KEY = "a-key-that-is-long-enough-to-sign-tokens"
READ_KEY = "a-key-that-may-only-read"


class Server:
    def __init__(self, data: Path, *options: str, port: int = 0, keys: bool = True) -> None:
        launcher = shlex.split(os.environ.get("WINNOW_LAUNCHER", "")) or [ROOT / "bin" / "winnow"]
        # The user's own settings, such as a host or a certificate, are not for this server.
        env = {name: value for name, value in os.environ.items() if not name.startswith("WINNOW_")}
        env["WINNOW_JAVA_OPTS"] = os.environ.get("WINNOW_JAVA_OPTS", "") + " -Xmx512m"
        env["WINNOW_JDK_DIRS"] = os.environ.get("WINNOW_JDK_DIRS", "")
        if keys:
            env |= {"WINNOW_API_KEY": KEY, "WINNOW_READ_KEY": READ_KEY}
        command = [*launcher, "serve", "--data", data, "--port", str(port), *options]
        self._process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        for line in self._process.stdout:
            if ready := re.search(r"ready at (\S+:(\d+))", line):
                self.url, self.port = ready[1], int(ready[2])
                return
        raise RuntimeError(f"the server exited with {self._process.wait()}")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

"""Hosts in network namespaces of the drill's own, joined by a router that can drop what one sends to another.

    api-1 --veth--+                    +--veth-- node-0
                  +-- router (drill) --+
    worker-1 -----+                    +-------- node-1

No address, route or rule is made in the machine's own namespace, and the router has no way out.
"""

import ctypes
import os
import secrets
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.cluster import Host

# From the range that RFC 2544 sets aside for tests.
_ROUTER, _PREFIX = "198.18.0.254", "198.18.0."
_CLONE_NEWNET = 0x40000000

# Reads the names of namespaces until the drill ends, even by `kill -9`. Then ends what runs there, and deletes them.
_JANITOR = """
names=$(cat)
for name in $names; do
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    pids=$(ip netns pids "$name" | grep -vx "$1") || break
    kill -9 $pids 2>/dev/null
    sleep 0.1
  done
  ip netns delete "$name"
done
rm -rf "$2"
"""


def _ip(namespace, *commands):
    subprocess.run(["ip", "-n", namespace, "-batch", "-"], input="\n".join(commands), text=True, check=True)


def _enter(namespace):
    """Moves this thread, and so the threads and processes that it starts later."""
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), f"cannot enter {namespace.name}")


class Network:
    def __init__(self, folder, janitor):
        self.folder, self.hosts = folder, {}
        self._janitor, self._stem, self._cut = janitor, f"sabot-{secrets.token_hex(4)}", set()
        self.router = self._namespace("router")
        _ip(self.router, f"address add {_ROUTER}/32 dev lo")
        forward = "echo 1 >/proc/sys/net/ipv4/ip_forward"
        subprocess.run(["ip", "netns", "exec", self.router, "sh", "-c", forward], check=True)

    def _namespace(self, name):
        namespace = f"{self._stem}-{name}"
        print(namespace, file=self._janitor.stdin, flush=True)
        subprocess.run(["ip", "netns", "add", namespace], check=True)
        _ip(namespace, "link set lo up")
        return namespace

    def host(self, name):
        namespace, address = self._namespace(name), f"{_PREFIX}{len(self.hosts) + 1}"
        _ip(
            self.router,
            f"link add name {name} type veth peer name uplink netns {namespace}",
            f"link set dev {name} up",
            f"route add {address} dev {name} src {_ROUTER}",
        )
        _ip(
            namespace,
            f"address add {address} peer {_ROUTER} dev uplink",
            "link set dev uplink up",
            f"route add default via {_ROUTER}",
        )
        self.hosts[name] = Host(name, address, ("ip", "netns", "exec", namespace))
        return self.hosts[name]

    def cut(self, links):
        """Silently drop the packets of each (sender, receiver). Neither end is told, as with a dead switch."""
        self._rules("add", new := set(links) - self._cut)
        self._cut |= new

    def heal(self):
        self._rules("delete", self._cut)
        self._cut = set()

    def _rules(self, verb, links):
        _ip(
            self.router,
            *(f"rule {verb} from {a.address} to {b.address} priority 9 blackhole" for a, b in links),
        )


@contextmanager
def network():
    """The caller is the router meanwhile, so it reaches every host whatever is cut."""
    folder = tempfile.mkdtemp(prefix="sabot-", dir="/tmp")
    command = ["sh", "-c", _JANITOR, "janitor", str(os.getpid()), folder]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True) as janitor,
        Path("/proc/self/ns/net").open() as home,
    ):
        made = Network(Path(folder), janitor)
        with Path("/var/run/netns", made.router).open() as router:
            _enter(router)
        try:
            yield made
        finally:
            _enter(home)

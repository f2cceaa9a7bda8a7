"""Stands in for Docker's DNS, which gives a scaled service's name the address of each replica."""

import socket

_real = socket.gethostbyname_ex
socket.gethostbyname_ex = lambda name: (
    (name, [], ["127.0.0.2", "127.0.0.3"]) if name == "backend" else _real(name)
)

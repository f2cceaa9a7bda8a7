"""Put on a test server's PYTHONPATH, this logs every address that its processes look up or connect to."""

import os
import sys


def _log(event, arguments):
    address = {"socket.connect": arguments[1:], "socket.getaddrinfo": [arguments]}.get(event)
    if address and isinstance(address[0], tuple):
        log = os.open(os.environ["CONNECTION_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(log, f"{address[0][0]}:{address[0][1]}\n".encode())
        os.close(log)


sys.addaudithook(lambda event, arguments: event.startswith("socket.") and _log(event, arguments))

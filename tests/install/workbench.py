"""Starts the installed command's workbench, and fetches its page."""

import re
import subprocess
import sys
import threading
import urllib.request

command = [sys.argv[1], "workbench"]
with subprocess.Popen(
    command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
) as server:
    watchdog = threading.Timer(60, server.kill)
    watchdog.start()
    try:
        addresses = (
            re.search(r"http://(127\.0\.0\.1|localhost):\S+", line) for line in server.stdout
        )
        address = next(filter(None, addresses)).group()
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        assert b"<html" in urllib.request.build_opener(*handlers).open(address).read()
    finally:
        watchdog.cancel()
        server.kill()

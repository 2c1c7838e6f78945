"""What a user does on more than one page."""

import json
import os
import shutil
import subprocess

from tests.support.needs import needs

DIE = {"variables": ["Die"], "values": {"Die": [1, 2, 3, 4, 5, 6]}, "weight": "1"}


def field(page, label):
    return page.get_by_label(label, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def error_beside(page, label):
    return field(page, label).locator("..").get_by_role("alert")


def figure(page, name):
    return page.locator(f".figures dt:text-is('{name}') + dd")


def run_curl(page, directory=None, **environment):
    """The answer to the command that the page shows."""
    needs(shutil.which("curl"), "curl")
    command = page.locator(".request code").text_content()
    done = subprocess.run(["sh", "-c", command], cwd=directory, env=os.environ | environment, capture_output=True)
    return json.loads(done.stdout)

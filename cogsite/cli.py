"""The `cogsite` command: Django's manage.py, with errors that are messages instead of tracebacks."""

import os
import sys
from importlib.metadata import version

from cogsite.errors import InputError

USAGE = """\
usage: cogsite COMMAND [options]

  demo      start everything, with a sample project
  serve     run the web server, the workers and the sweeper
  web       run the web server alone
  worker    run one worker
  sweeper   run the sweeper alone
  backup    write the whole installation to one file
  restore   restore such a file into an empty installation
  revise    revise photographs into easier and harder versions
  export    write a study's answers as CSV
  pack      write a study and its images as one zip
  unpack    import such a zip as a draft study
  analyse   analyse a table of answers
  predictor train a predictor of ratings, or apply one to images

`cogsite COMMAND --help` lists a command's options.
`cogsite help` lists Django's commands too, such as createsuperuser and changepassword."""

# By the module of the exception, since most of these libraries are optional or slow to import.
SERVICES = {
    "django.db.utils": "database",
    "kombu.exceptions": "broker",
    "redis.exceptions": "broker",
    "boto3.exceptions": "file storage",
    "botocore.errorfactory": "file storage",
    "botocore.exceptions": "file storage",
}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["--help"], ["-h"]):
        print(USAGE)
        return
    if arguments in (["--version"], ["version"]):
        print(version("cogsite"))
        return

    from django.core.management import execute_from_command_line

    # PyTorch's threads would otherwise spin while they wait, which halves its speed on a shared machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ["DJANGO_SETTINGS_MODULE"] = "cogsite.settings"
    try:
        execute_from_command_line(["cogsite", *arguments])
    except (InputError, OSError) as error:
        sys.exit(f"cogsite: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        service = SERVICES.get(type(error).__module__)
        if service is None or "--traceback" in arguments:
            raise
        sys.exit(f"cogsite: The {service} failed: {error}")

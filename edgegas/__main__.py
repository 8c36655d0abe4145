import sys

from edgegas.cli import main

sys.exit(main())

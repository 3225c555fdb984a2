import sys

from explicitscan.cli import main

sys.exit(main())

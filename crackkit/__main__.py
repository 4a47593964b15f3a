import sys

from crackkit.cli import main

sys.exit(main())

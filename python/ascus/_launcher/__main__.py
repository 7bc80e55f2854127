"""`msrun`, as a module."""

import sys

from ascus._launcher import main

sys.exit(main())

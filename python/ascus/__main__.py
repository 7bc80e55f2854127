"""The `ascus` command."""

from ascus._command import main

if __name__ == "__main__":
    main()

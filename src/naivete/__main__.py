"""Run the command line as `python -m naivete`."""

from naivete.cli import main

if __name__ == "__main__":
    main()

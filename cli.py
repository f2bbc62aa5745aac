"""`python cli.py ...` is `sqlssj ...`."""

from sqlssj.cli import main

if __name__ == "__main__":
    main()

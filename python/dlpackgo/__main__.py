"""`python -m dlpackgo`, the same as the dlpackgo command."""

from dlpackgo_build.command import main

if __name__ == "__main__":
    main()

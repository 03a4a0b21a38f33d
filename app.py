"""The entry point that Hugging Face Spaces runs."""

import os

from seqdemo.cli.main import main

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  ZeroGPU requires this import to precede that of torch.

if __name__ == "__main__":
    raise SystemExit(main(["serve"]))

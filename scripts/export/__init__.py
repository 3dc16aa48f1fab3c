import logging
import os

# Away from macOS, coremltools warns about each of Apple's libraries that it cannot load.
logging.getLogger("coremltools").setLevel(logging.ERROR)
os.environ.setdefault("TQDM_DISABLE", "1")

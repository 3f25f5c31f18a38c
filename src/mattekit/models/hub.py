"""Other people's weights, from their own pages. This is the only code that uses the network."""

import hashlib
import logging
import sys
from pathlib import Path
from typing import Final

import mattekit
from mattekit.errors import InputError, UnavailableError
from mattekit.messages import Detail
from mattekit.models.table import Hosted

CONFIG: Final = "config.json"
WEIGHTS: Final = "model.safetensors"


def fetch(network: Hosted) -> Path:
    """The folder in Hugging Face's cache that holds the pinned files, checked."""
    for name, checksum in network.checksums.items():
        path = download(network.repository, name, network.revision)
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                raise InputError(
                    f"{path.resolve()} is not the published {network.name}: delete it and try again"
                )
    return path.parent


def download(repository: str, name: str, revision: str | None = None) -> Path:
    """One file, with a progress bar. If it is in the cache already, nothing is asked of the hub."""
    import huggingface_hub

    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)  # it would log each failed try, and advertise accounts
    try:
        if isinstance(
            cached := huggingface_hub.try_to_load_from_cache(repository, name, revision=revision), str
        ):
            return Path(cached)
        if name == WEIGHTS and not huggingface_hub.constants.HF_HUB_OFFLINE:
            print(f"fetching {repository} from huggingface.co, once", file=sys.stderr, flush=True)
        # The default header would also list this machine's packages and the program that started us.
        headers = {"user-agent": f"mattekit/{mattekit.__version__}"}
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision, headers=headers))
    except PermissionError as error:
        raise UnavailableError(
            f"cannot keep {repository} in {error.filename}: set HF_HOME to a folder of yours"
        ) from error
    except Exception as error:  # those of the hub and of its HTTP library share no base class
        raise UnavailableError(
            f"the model {repository} is not on this machine and could not be fetched from huggingface.co",
            Detail(f" ({type(error).__name__})"),
            ": run `mattekit models fetch` with a connection",
        ) from error
    finally:
        logger.setLevel(level)

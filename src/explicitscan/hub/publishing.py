"""Uploading to the Hugging Face Hub. Only `push_to_hub` calls this."""

import tempfile
from collections.abc import Callable

from explicitscan.errors import ModelError


def publish(save: Callable[[str], None], repo_id: str, *, private: bool, token: str | None) -> str:
    """Upload the folder that `save` writes, and return the repository's address."""
    from huggingface_hub import HfApi

    with tempfile.TemporaryDirectory() as folder:
        save(folder)
        try:
            api = HfApi(token=token)
            repo = api.create_repo(repo_id, private=private, exist_ok=True)
            api.upload_folder(
                repo_id=repo.repo_id,
                folder_path=folder,
                commit_message="Upload an explicitscan pipeline",
                delete_patterns="weights-*.safetensors",
            )
        except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
            raise ModelError(
                f"Can't publish {repo_id}: {error} Check the name, the network and `hf auth login`."
            ) from error
    return str(repo)

"""Uploading to the Hugging Face Hub. Only `push_to_hub` calls this."""

import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING

from explicitscan.errors import ExplicitScanError, ModelError
from explicitscan.hub.saved import FolderWriter

if TYPE_CHECKING:
    from huggingface_hub import HfApi

_REPLACED = ("config.json", "README.md")
_OWN_WEIGHTS = f"weights-{'[0-9a-f]' * 12}.safetensors"


def publish(save: Callable[[str], None], repo_id: str, *, private: bool, token: str | None) -> str:
    """Upload the folder that `save` writes, and return the repository's address."""
    from huggingface_hub import HfApi

    with tempfile.TemporaryDirectory() as folder:
        save(folder)
        try:
            api = HfApi(token=token)
            repo = api.create_repo(repo_id, private=private, exist_ok=True)
            commit = api.repo_info(repo.repo_id).sha
            earlier = _holds_pipeline(api, repo.repo_id, commit)
            api.upload_folder(
                repo_id=repo.repo_id,
                folder_path=folder,
                commit_message="Upload an explicitscan pipeline",
                delete_patterns=_OWN_WEIGHTS if earlier else None,
                # The Hub refuses the upload if the repository has changed since it was checked.
                parent_commit=commit,
            )
        except ExplicitScanError:
            raise
        except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
            raise ModelError(
                f"Can't publish {repo_id}: {error} Check the name, the network and `hf auth login`."
            ) from error
    return str(repo)


def _holds_pipeline(api: "HfApi", repo_id: str, commit: str | None) -> bool:
    """Whether a repository holds an earlier pipeline. It is refused if, as a folder, it would be refused."""
    files = api.list_repo_files(repo_id, revision=commit)
    at_risk = [name for name in _REPLACED if name in files]
    with tempfile.TemporaryDirectory() as copy:
        for name in at_risk:
            api.hf_hub_download(repo_id, name, revision=commit, local_dir=copy)
        try:
            FolderWriter(copy)
        except ExplicitScanError as error:
            raise ExplicitScanError(
                f"Won't overwrite {' and '.join(at_risk)} in {repo_id}, which is not a pipeline that this release "
                "can read. Publish to a repository of its own."
            ) from error
    return bool(at_risk)

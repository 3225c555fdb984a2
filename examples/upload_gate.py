"""Decide on each upload as it arrives: uvicorn upload_gate:app"""

from pathlib import Path

from fastapi import FastAPI, HTTPException, UploadFile

from explicitscan import MediaError, Pipeline, Policy

app = FastAPI()
pipe = Pipeline.from_pretrained()
policy = Policy.load(Path(__file__).with_name("policy.toml"))


# FastAPI runs a plain function in a thread, and threads may share the pipeline.
@app.post("/uploads")
def check(file: UploadFile) -> dict[str, object]:
    try:
        # It stops once nothing later in the file could make the policy's answer stricter.
        report = pipe.scan(file.file, summarize=False, stop_at_first=policy)
    except MediaError as error:
        raise HTTPException(422, str(error)) from error
    decision = policy.decide(report)
    return {"action": decision.action, "reasons": decision.reasons, "rating": str(report.rating)}

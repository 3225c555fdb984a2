"""Decide on each upload as it arrives: uvicorn upload_gate:app

It needs fastapi 0.170 or later, and python-multipart.

curl -F file=@film.mp4 localhost:8000/uploads
"""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from explicitscan import MediaError, Pipeline, Policy, Report

MAX_BYTES = int(os.environ.get("GATE_MAX_BYTES", 1 << 30))
UPLOAD_SECONDS = float(os.environ.get("GATE_UPLOAD_SECONDS", 300))
SCAN_SECONDS = float(os.environ.get("GATE_SCAN_SECONDS", 300))
# Scans share the cores, so more at once only makes each slower. The other requests wait, with their files on disk.
SCANS = int(os.environ.get("GATE_SCANS", 3))
REQUESTS = int(os.environ.get("GATE_REQUESTS", 32))
CLIENT_LEFT = 499

logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
logging.getLogger("explicitscan").setLevel(logging.INFO)
pipe = Pipeline.from_pretrained()
policy = Policy.load(Path(__file__).with_name("policy.toml"))
scans, requests = asyncio.Semaphore(SCANS), asyncio.Semaphore(REQUESTS)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    # A missing model fails here, before the port opens.
    pipe.warm_up(summarize=False)
    yield


app = FastAPI(lifespan=lifespan, max_body_size=MAX_BYTES)


# The form is read here and not by FastAPI, so that a request is admitted before its file is taken in.
@app.post("/uploads")
async def check(request: Request) -> dict[str, object]:
    if requests.locked():
        raise HTTPException(503, "Too many uploads at once.", {"Retry-After": "10"})
    async with requests:
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                form = await request.form(max_files=1, max_fields=10)
            if not isinstance(file := form.get("file"), UploadFile):
                raise HTTPException(422, "Send the video as the form field 'file'.")
            report = await scan_unless_left(file, request)
        except TimeoutError as error:
            raise HTTPException(408, "The upload took too long.") from error
        except ClientDisconnect as error:
            raise HTTPException(CLIENT_LEFT) from error
        except MediaError as error:
            raise HTTPException(422, str(error)) from error
        finally:
            await request.close()
    # A scan that ran out of time is incomplete, and the policy never allows that.
    decision = policy.decide(report)
    return {"action": decision.action, "reasons": decision.reasons, "rating": str(report.rating)}


async def scan_unless_left(file: UploadFile, request: Request) -> Report:
    async def scan() -> Report:
        async with scans:
            # It stops once nothing later in the file could make the policy's answer stricter.
            return await pipe.ascan(file, summarize=False, stop_at_first=policy, timeout=SCAN_SECONDS)

    # Once the body has been read, the only message that can come is that the client has gone.
    tasks = scanning, _ = asyncio.create_task(scan()), asyncio.create_task(request.receive())
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    if scanning.cancelled():
        raise ClientDisconnect
    return scanning.result()

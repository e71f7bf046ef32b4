# shellcheck shell=bash disable=SC2034
# Each request to FastAPI starts a task that waits for ever.

LIMIT=384M CAUSE='_waiters'

install() {
  conda_programs fastapi python=3.13 fastapi-core uvicorn
  cat > api.py << 'END'
import asyncio
from fastapi import FastAPI
from pydantic import BaseModel
app = FastAPI(); ready = asyncio.Event()
class Item(BaseModel):
    sku: str
    price: float
async def notify_when_ready(items):
    await ready.wait()  # the bug: never set
    print(items)
@app.get("/order")
async def order(n: int):
    asyncio.create_task(notify_when_ready([Item(sku=f"sku-{n}-{i}", price=i * 1.5) for i in range(25)]))
    return {"ok": n}
END
}
serve() { exec "$CACHE/conda/fastapi/bin/python" -m uvicorn --port "$PORT" --no-access-log api:app; }
load() { request 300 '/order?n='; }

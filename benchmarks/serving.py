"""`tercet serve` on SciFact, over loopback: its rate, and a minute of mixed load."""

import asyncio
import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

import psutil
from common import arguments, print_table

import tercet
from tercet.formats.documents import read_documents

CLIENTS = 32
WARM_UP = 200
MIX = {"search": 80, "complete": 10, "document": 5, "similar": 4.5, "synthesis": 0.5}
COMMAND = [sys.executable, "-m", "tercet"]


class Client:
    """One kept-alive connection. A full HTTP library would take half of a two-core machine."""

    async def connect(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def get(self, name, **parameters):
        line = f"GET /api/{name}?{urlencode(parameters)} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        self.writer.write(line.encode())
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        size = int(head.partition(b"content-length:")[2].split()[0])
        return int(head.split()[1]), await self.reader.readexactly(size)


@contextmanager
def serving(folder):
    with subprocess.Popen(
        [*COMMAND, "serve", folder, "--port=0"], stdout=subprocess.PIPE
    ) as server:
        try:
            yield urlsplit(server.stdout.readline().strip()).port, psutil.Process(server.pid)
        finally:
            server.terminate()


async def together(port, work, clients=CLIENTS):
    connections = [await Client().connect(port) for _ in range(clients)]
    await asyncio.gather(*map(work, connections))
    for client in connections:
        client.writer.close()


async def rate(port, server, queries):
    """Queries a second, and the server's processor time for each."""

    async def work(client):
        for query in waiting:
            status, body = await client.get("search", q=query)
            assert status == 200, body

    waiting = iter(queries[:WARM_UP])
    await together(port, work)
    waiting = iter(timed := queries[WARM_UP:])
    began, used = time.perf_counter(), processor_time(server)
    await together(port, work)
    elapsed, used = time.perf_counter() - began, processor_time(server) - used
    return len(timed) / elapsed, used / len(timed)


def processor_time(server):
    return sum(sum(process.cpu_times()[:2]) for process in [server, *server.children()])


def library_costs(folder, queries):
    """Processor time for the ranking alone, and with the rest of what a reply holds."""
    from tercet.web.answers import search
    from tercet.web.schemas import SearchRequest

    costs = []
    for work in (lambda i, q: i.search(q, 11), lambda i, q: search(i, SearchRequest(q=q))):
        index = tercet.Index.open(folder)
        for query in queries[:WARM_UP:4]:
            work(index, query)
        began = time.process_time()
        for query in (timed := queries[WARM_UP::4]):
            work(index, query)
        costs.append((time.process_time() - began) / len(timed))
    return costs


async def endure(port, server, folder, documents, seconds):
    """Mixed requests, while another process adds documents and each addition is looked for."""
    waits, statuses, memory = defaultdict(list), Counter(), []
    generator = random.Random(0)

    async def work(client):
        while time.perf_counter() < end:
            [name], document = generator.choices([*MIX], MIX.values()), generator.choice(documents)
            asked = {"q": document.title[:5] if name == "complete" else document.title}
            began = time.perf_counter()
            status, _ = await client.get(
                name, **({"id": document.id} if name in ("document", "similar") else asked)
            )
            waits[name].append(time.perf_counter() - began)
            statuses[status] += 1

    async def add():
        source, batch = folder.with_name("added.jsonl"), 0
        while time.perf_counter() < end:
            batch += 1
            texts = [document.text for document in generator.sample(documents, 20)]
            records = ({"id": f"new-{batch}-{n}", "text": text} for n, text in enumerate(texts))
            source.write_text("\n".join(map(json.dumps, records)))
            adding = await asyncio.create_subprocess_exec(
                *COMMAND, "add", folder, source, stderr=subprocess.PIPE
            )
            _, messages = await adding.communicate()
            assert adding.returncode == 0, messages
            client = await Client().connect(port)
            statuses[(await client.get("document", id=f"new-{batch}-0"))[0]] += 1
            client.writer.close()
            await asyncio.sleep(2)
        return batch

    async def watch():
        for _ in range(6):
            await asyncio.sleep(seconds / 6)
            workers = server.children()
            used = sum(worker.memory_info().rss for worker in workers)
            files = sum(process.num_fds() for process in [server, *workers])
            memory.append([server.memory_info().rss >> 20, used >> 20, files])

    await together(port, lambda client: client.get("synthesis", q="cell"), clients=1)
    end = time.perf_counter() + seconds
    _, additions, _ = await asyncio.gather(together(port, work), add(), watch())
    errors = statuses.total() - statuses[200]
    print(f"\n{statuses.total():,} requests, {errors} errors, {additions} additions\n")
    print_table(
        ["Request", "Count", "Median ms", "Longest ms"],
        [
            [name, len(times), round(statistics.median(times) * 1000), round(max(times) * 1000)]
            for name, times in sorted(waits.items())
        ],
    )
    print()
    print_table(
        ["After s", "Server MiB", "Workers MiB", "Open files"],
        [[seconds * (step + 1) // 6, *row] for step, row in enumerate(memory)],
    )
    return errors


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="of mixed load; 0 leaves it out")
    parser.add_argument("--queries", type=int, default=4000, help="titles to time as queries")
    parser.add_argument("--index", type=Path, help="an index of SciFact to copy, not build")
    options = parser.parse_args()
    source = options.data / "collections" / "scifact"
    documents = list(read_documents(source))
    queries = list(dict.fromkeys(document.title for document in documents))
    queries = queries[: WARM_UP + options.queries]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "scifact")
        if options.index:
            shutil.copytree(options.index, folder)
        else:
            subprocess.run([*COMMAND, "index", source, "-o", folder], check=True)
        ranking, reply = library_costs(folder, queries)
        with serving(folder) as (port, server):
            per_second, whole = asyncio.run(rate(port, server, queries))
            costs = [1000 * cost for cost in (whole, ranking, reply - ranking, whole - reply)]
            print_table(
                ["Queries/s", "CPU ms each", "Ranking", "Snippets and chips", "HTTP and hand-over"],
                [[round(per_second), *(f"{cost:.2f}" for cost in costs)]],
            )
            if options.seconds:
                sys.exit(asyncio.run(endure(port, server, folder, documents, options.seconds)) > 0)


if __name__ == "__main__":
    main()

// `node apt-server.js DIRECTORY ADDRESS` serves an apt repository under any prefix, and prints what it is asked for.
// It also answers as a proxy, for any host.

import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

const [directory, address] = process.argv.slice(2);
createServer((request, response) => {
  console.log(request.url);
  const path = new URL(request.url, 'http://apt').pathname.match(/\/(dists|pool)\/.*/)?.[0] ?? 'nothing';
  createReadStream(join(directory, path))
    .on('error', () => response.writeHead(404).end())
    .pipe(response);
}).listen(80, address);

// The HTTP server that the model API and the telemetry's recorder are made of.
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import zlib from "node:zlib";

const decoders = { gzip: zlib.gunzipSync, zstd: zlib.zstdDecompressSync };

/**
 * Serves at a loopback address. The handler is given each request's body whole and uncompressed.
 * @param {string} url
 * @param {(request: http.IncomingMessage, body: Buffer, response: http.ServerResponse) => Promise<void>} handle
 */
export async function listen(url, handle) {
  const server = http.createServer(async (request, response) => {
    try {
      const body = await buffer(request);
      const decode = decoders[request.headers["content-encoding"]];
      await handle(request, decode ? decode(body) : body, response);
    } catch (error) {
      console.error(`${request.method} ${request.url}: ${error.message}`);
      response.destroy();
    }
  });
  const { hostname, port } = new URL(url);
  await once(server.listen(Number(port), hostname), "listening");
}

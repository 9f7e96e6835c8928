// SPDX-License-Identifier: GPL-2.0
// node traced_server.js FORMAT TRUTH: trace ten requests with the OpenTelemetry SDK, of which
// the fifth is slow. The file TRUTH gets readings of the monotonic clock round each start and end.
const fs = require("fs");
const api = require("@opentelemetry/api");
const sdk = require("@opentelemetry/sdk-trace-base");
const resources = require("@opentelemetry/resources");
const { JsonTraceSerializer } = require("@opentelemetry/otlp-transformer");
const { ZipkinExporter } = require("@opentelemetry/exporter-zipkin");

function writing(write) {
  return { export(spans, done) { write(spans); done({ code: 0 }); }, async shutdown() {} };
}

const exporters = {
  console: () => new sdk.ConsoleSpanExporter(),
  otlp: () => writing((spans) => {
    console.log(Buffer.from(JsonTraceSerializer.serializeRequest(spans)).toString());
  }),
  // The exporter's own conversion, with standard output in the place of its HTTP request.
  zipkin: () => Object.assign(new ZipkinExporter(), {
    _send(spans, done) { console.log(JSON.stringify(spans)); done({ code: 0 }); },
  }),
};

const provider = new sdk.BasicTracerProvider({
  resource: resources.detectResources({ detectors: [resources.processDetector] }),
  spanProcessors: [
    new sdk.BatchSpanProcessor(exporters[process.argv[2]](), { maxExportBatchSize: 7 }),
  ],
});
const tracer = provider.getTracer("test");
const now = () => process.hrtime.bigint().toString();
const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const attributes = {
  "thread.id": 1, quotes: "'\"`\x01\\", lines: "a long line } ".repeat(8) + "\n}\n{",
  long: "x".repeat(10010), list: Array(120).fill(1),
};
const truth = [];

for (let i = 0; i < 10; i++) {
  const before = now();
  const request = tracer.startSpan("GET /it's");
  const started = now();
  const query = tracer.startSpan("query", { attributes },
                                 api.trace.setSpan(api.context.active(), request));
  sleep(i === 4 ? 500 : 3);
  query.addEvent("row", { list: [1] });
  query.end();
  const ending = now();
  request.end();
  truth.push({ ...request.spanContext(), pid: process.pid, start: [before, started],
               end: [ending, now()] });
  console.log(`served {${i}`);
}
fs.writeFileSync(process.argv[3], JSON.stringify(truth));
provider.shutdown();

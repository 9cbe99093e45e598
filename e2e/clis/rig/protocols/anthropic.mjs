// Anthropic's Messages.

/** @param {import("../types.mjs").Answer} answer */
function whole({ id, model, text, think, tools, usage }) {
  const content = [];
  if (think) {
    content.push({ type: "thinking", thinking: think, signature: "made-up" });
  }
  if (text) {
    content.push({ type: "text", text });
  }
  for (const tool of tools) {
    content.push({ type: "tool_use", id: tool.id, name: tool.name, input: tool.args });
  }
  return {
    id,
    type: "message",
    role: "assistant",
    model,
    content,
    stop_reason: tools.length > 0 ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      cache_creation_input_tokens: usage.cache_write,
      cache_read_input_tokens: usage.cache_read,
      output_tokens: usage.output,
    },
  };
}

/** What a block of each type lacks when it is announced. */
const unwritten = { thinking: { thinking: "", signature: "" }, text: { text: "" }, tool_use: { input: {} } };

/** @param {any} block */
function* deltas(block) {
  if (block.type === "text") {
    yield { type: "text_delta", text: block.text };
  } else if (block.type === "thinking") {
    yield { type: "thinking_delta", thinking: block.thinking };
    yield { type: "signature_delta", signature: block.signature };
  } else {
    yield { type: "input_json_delta", partial_json: JSON.stringify(block.input) };
  }
}

/** @param {import("../types.mjs").Answer} answer */
function* stream(answer) {
  const message = whole(answer);
  const { content, stop_reason, usage } = message;
  yield { type: "message_start", message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 2 } } };
  for (const [index, block] of content.entries()) {
    yield { type: "content_block_start", index, content_block: { ...block, ...unwritten[block.type] } };
    for (const delta of deltas(block)) {
      yield { type: "content_block_delta", index, delta };
    }
    yield { type: "content_block_stop", index };
  }
  yield { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage };
  yield { type: "message_stop" };
}

/** @type {import("../types.mjs").Protocol} */
export default { path: /\/messages$/, responsePrefix: "msg_01", callPrefix: "toolu_01", writesCache: true, whole, stream };

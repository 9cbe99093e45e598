// OpenAI's Responses.

/** @param {import("../types.mjs").Answer} answer */
function whole({ id, model, text, think, tools, usage }) {
  const output = [];
  if (think) {
    output.push({ type: "reasoning", id: `rs_${id}`, summary: [{ type: "summary_text", text: think }], encrypted_content: "made-up" });
  }
  if (text) {
    const phase = tools.length > 0 ? "commentary" : "final_answer";
    const content = [{ type: "output_text", text, annotations: [] }];
    output.push({ type: "message", id: `msg_${id}`, role: "assistant", status: "completed", phase, content });
  }
  for (const tool of tools) {
    const call = { call_id: tool.id, name: tool.name, namespace: tool.namespace, status: "completed" };
    if (tool.input === undefined) {
      output.push({ ...call, type: "function_call", id: `fc_${tool.id}`, arguments: JSON.stringify(tool.args) });
    } else {
      output.push({ ...call, type: "custom_tool_call", id: `ctc_${tool.id}`, input: tool.input });
    }
  }
  const prompt = usage.input + usage.cache_read;
  return {
    id,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: "completed",
    parallel_tool_calls: true,
    tool_choice: "auto",
    tools: [],
    output,
    usage: {
      input_tokens: prompt,
      input_tokens_details: { cached_tokens: usage.cache_read },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: prompt + usage.output,
    },
  };
}

/** What an item of each type lacks when it is announced. */
const unwritten = {
  message: { content: [] },
  reasoning: { summary: [] },
  function_call: { arguments: "" },
  custom_tool_call: { input: "" },
};

/** @param {any} item */
function* deltas(item) {
  if (item.type === "message") {
    yield { type: "response.content_part.added", content_index: 0, part: { ...item.content[0], text: "" } };
    yield { type: "response.output_text.delta", content_index: 0, delta: item.content[0].text, logprobs: [] };
  } else if (item.type === "reasoning") {
    const [part] = item.summary;
    yield { type: "response.reasoning_summary_part.added", summary_index: 0, part: { ...part, text: "" } };
    yield { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: part.text };
    yield { type: "response.reasoning_summary_part.done", summary_index: 0, part };
  } else if (item.type === "function_call") {
    yield { type: "response.function_call_arguments.delta", delta: item.arguments };
  }
}

/** @param {import("../types.mjs").Answer} answer */
function stream(answer) {
  const response = whole(answer);
  const events = [{ type: "response.created", response: { ...response, status: "in_progress", output: [], usage: undefined } }];
  for (const [output_index, item] of response.output.entries()) {
    events.push({ type: "response.output_item.added", output_index, item: { ...item, ...unwritten[item.type] } });
    for (const delta of deltas(item)) {
      events.push({ ...delta, output_index, item_id: item.id });
    }
    events.push({ type: "response.output_item.done", output_index, item });
  }
  events.push({ type: "response.completed", response });
  return events.map((event, sequence_number) => ({ ...event, sequence_number }));
}

/** @type {import("../types.mjs").Protocol} */
export default { path: /\/responses$/, responsePrefix: "resp_", callPrefix: "call_", countsReasoning: true, whole, stream };

// Gemini's generateContent.

/** @param {import("../types.mjs").Answer} answer */
function whole({ id, model, text, tools, usage }) {
  const parts = text ? [{ text }] : [];
  for (const tool of tools) {
    parts.push({ functionCall: { name: tool.name, args: tool.args }, thoughtSignature: "made-up" });
  }
  const prompt = usage.input + usage.cache_read;
  return {
    responseId: id,
    modelVersion: model,
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: prompt,
      cachedContentTokenCount: usage.cache_read || undefined,
      candidatesTokenCount: usage.output - usage.reasoning,
      thoughtsTokenCount: usage.reasoning || undefined,
      totalTokenCount: prompt + usage.output,
    },
  };
}

/** @param {import("../types.mjs").Answer} answer */
function* stream(answer) {
  const last = whole(answer);
  if (answer.think) {
    const parts = [{ text: `**Planning**\n\n${answer.think}`, thought: true }];
    const { promptTokenCount } = last.usageMetadata;
    const usageMetadata = { promptTokenCount, totalTokenCount: promptTokenCount };
    yield { ...last, candidates: [{ index: 0, content: { role: "model", parts } }], usageMetadata };
  }
  yield last;
}

/** @type {import("../types.mjs").Protocol} */
export default {
  path: /:(generateContent|streamGenerateContent)$/,
  responsePrefix: "",
  callPrefix: "",
  countsReasoning: true,
  whole,
  stream,
};

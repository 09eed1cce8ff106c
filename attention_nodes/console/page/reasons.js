// What follows from the current task: each keyword's graph, and each object's relevance.

import { byId, make, sentence, showEach, showOnChange } from "./dom.js";
import { renders } from "./state.js";

const figure = (value) => value.toFixed(2);

function branch(name, text, edges, seen) {
  seen.add(name);
  const below = edges.filter(({ source, target }) => source === name && !seen.has(target));
  const twigs = below.map((edge) => branch(edge.target, [make("small", {}, edge.relation), ` ${edge.target} `, make("small", {}, figure(edge.relevance))], edges, seen));
  return make("li", {}, ...text, twigs.length ? make("ul", {}, ...twigs) : "");
}

function verdict({ entity, relevance, relevant, cue, reason, steps }) {
  const kind = relevant ? (cue ? "cue" : "target") : "irrelevant";
  const path = steps.map((step) => make("li", {}, `${step.source} [${step.relation}] ${step.target}: × granularity ${figure(step.granularity)} × conditional ${figure(step.conditional)} × decay ${figure(step.decay)} = ${figure(step.relevance)}`));
  return [
    make("summary", {}, make("b", {}, entity), " ", make("span", { className: `tag ${kind}` }, relevant ? `${kind} ${figure(relevance)}` : kind)),
    make("p", { className: "hint" }, sentence(reason)),
    make("ol", { className: "hint" }, ...path),
  ];
}

renders(({ plan }) => {
  const { graphs, verdicts } = plan ?? { graphs: [], verdicts: [] };
  showOnChange(byId("graph"), graphs, () => graphs.map(({ name, root, relevance, edges }) => branch(root, [make("b", {}, name), " ", make("small", {}, figure(relevance))], edges, new Set())));
  showEach(byId("verdicts"), verdicts, ({ entity }) => entity, () => make("details"), (element, one) => showOnChange(element, one, verdict));
});

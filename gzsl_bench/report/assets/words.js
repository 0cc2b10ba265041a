// What the site says about tasks, roles, sections and columns.
const TASKS = {
  gzsl: {
    title: "Generalized zero-shot learning",
    text: "A model learns from labelled examples of the seen classes. It must then label a mix of seen classes and of unseen ones, which it knows only by a description. The score H is high only if it gets both kinds right.",
  },
  "open-set": {
    title: "Open-set recognition",
    text: "A model learns from labelled examples of the seen classes. It must then name the class of a seen example, and reject an example of any other class as novel. The score open_f1 is high only if it does both.",
  },
  zsl: {
    title: "Conventional zero-shot learning",
    text: "A model learns from labelled examples of the seen classes. It is then tested on unseen classes alone, which it knows only by a description. The score zsl is its accuracy among those.",
  },
};

const ROLES = {
  embedder: "Scores a row against every class's description, and so can name a class that it has no examples of.",
  scorer: "Learns the seen classes, and says how well a row fits them. A row that fits badly may be novel.",
  segmenter: "Decides for each row whether it is seen, unseen or uncertain, and so which label it gets. It is also called the gate.",
};

const SECTIONS = {
  inductive: "Each test example is labelled by itself.",
  transductive: "These look at all the unlabelled test examples together, so they rank apart.",
  unranked: "These runs are out of date, had a setting fixed by hand, or were scored elsewhere.",
  incomplete: "A mean needs a ranked run on every dataset, all from the same code.",
};

// For each column, a word or two for its heading, and its meaning.
const COLUMNS = new Map(Object.entries({
  pipeline: ["", "The methods that ran together. The small line is how commands and records name them."],
  mean: ["", "The mean of the score over the datasets in the columns to its right."],
  behind: ["95% interval", "The gap to the leader, with its paired 95% interval over test rows. Both are scored on the same resampled rows, so this shows a gap that their own intervals would hide."],
  U: ["unseen", "Accuracy on the unseen classes, when any class may be the answer."],
  S: ["seen", "Accuracy on the seen classes, when any class may be the answer."],
  H: ["both", "The harmonic mean of U and S: 2 U S / (U + S). It is low if either one is."],
  zsl: ["unseen only", "Accuracy on the unseen classes, when only they may be the answer."],
  ausuc: ["curve area", "The area under the curve of S against U, as the bias between seen and unseen labels moves. It does not depend on a threshold."],
  open_f1: ["both", "The harmonic mean of two rates: seen rows given their right class, and unseen rows called novel."],
  open_f1_rows: ["by rows", "The same, with every row weighing the same instead of every class."],
  auroc: ["ROC area", "The chance that an unseen row looks more novel than a seen one. Guessing gives 50."],
  aupr: ["precision", "The area under the precision-recall curve for finding unseen rows."],
  fpr95: ["lower is better", "The seen rows called novel, when 95% of the unseen rows are."],
  oscr: ["curve area", "The area under the curve of seen accuracy against unseen rows called novel."],
  oos_auroc: ["out of scope", "The chance that a row of no class at all looks more out of scope than a row that should be accepted."],
  oos_recall: ["out of scope", "The rows of no class that are caught, when 5% of the rows that should be accepted are rejected."],
  val: ["validation", "The score on validation, where the settings were chosen. Some seen classes play unseen there."],
  seeds: ["", "How many runs with different random seeds are averaged. A small ± is their standard deviation."],
  runs: ["", "How many runs with different random seeds are averaged. A small ± is their standard deviation."],
  seconds: ["tune and fit", "The time of all the fits, for tuning and for the test, on the machine that made the record. On an overall board it is the mean over datasets."],
}));
const columnWords = (name) => COLUMNS.get(name.startsWith("val ") ? "val" : name);

const MARKS = {
  ours: "Made by the authors of this benchmark.",
  entry: "Entered from outside, with its own plugin.",
  tied: "Its gap to the leader is within chance: the paired interval over test rows includes zero.",
  "tied over classes": "It is behind on these classes, but other classes could close the gap.",
  "uses descriptions": "It has an embedder, which finds novel rows with the help of the unseen classes' descriptions. Most scorers have no such help.",
  "trains on unseen descriptions": "It uses the unseen classes' descriptions, and already while it trains. It never gets their rows.",
};
const mark = (name) => tag(name.replaceAll(" ", "-"), name, MARKS[name]);

function glossary(columns, marks) {
  const entry = (term, text) => html("div", {}, html("dt", {}, term), html("dd", {}, text));
  return html("dl", { class: "glossary" },
    columns.filter(columnWords).map((name) => entry(name === "behind" ? "vs leader" : name, columnWords(name)[1])),
    marks.map((name) => entry(mark(name), MARKS[name])));
}

// The service words its remedies for the shell. This rewords them to name the page's own controls.

const HEADER_BOX = "“First row is a header”";
const OPERATOR = "whoever runs the service";

/** Remedies that take more than another name for a flag. */
const REWORDINGS = [
  [/Leave out --no-header/, `Tick ${HEADER_BOX}`],
  [/pass --no-header, and give --text-field and --label-field as numbers from 1/, `untick ${HEADER_BOX}`],
  [/For more columns, pass --no-header .* --format text/, "If all is well, set it to text"],
  [/Pass --no-header/, `Untick ${HEADER_BOX}`],
  [/pass --format labelled/, "set “Format” to labelled"],
  [/pass --encoding or --format text/, "fill in “Encoding”, or set “Format” to text"],
  [/pass --overrule/g, "tick “Replace answers that differ”"],
  [/ \(--test\)| \(sentsift index can also drop it: --skip-oversized\)| Try --teacher head\.| See \/docs\./, ""],
  [/--mode auto/, "the mode auto"],
  [/--shares equal/, "“Label shares” set to equal"],
  [/of --like and --unlike/, "among your marks"],
  [/in both --like and --unlike/, "marked both good and bad"],
  [/or --label-names/, "or label names"],
  [/Give either a size \(--size N\), .*/, "Fill in “Rows”, or else load a request that asks for tokens or neighbours."],
  [/explain is for up to (\S+) rows\..*/, "The page shows up to $1 rows. For more, start an export."],
  [/(use|select through) \/v1\/exports/, "start an export"],
  [/: GET \/v1\/exports lists the others/, ""],
  [/Raise min_confidence/, "Export only surer rows"],
  [/which a --memory of .* has no room for\..*/, "which the service has no room for. Give a smaller test set."],
  [/build it with a multilingual --encoder/, `ask ${OPERATOR} for a multilingual bank`],
  [/Build it with --keep-field .*/, `Ask ${OPERATOR} for a bank that keeps it.`],
  [/a bank that was built with --\w+\. Build it so, or leave this out/, "another kind of bank. Remove that filter"],
  [/Name its own bank with --bank/, `Tell ${OPERATOR}`],
  [/Ask its operator to (list one with|pass) serve --.*/, `Ask ${OPERATOR}.`],
  [/([Pp])ass (--[a-z-]+) with/g, (_, first, flag) => `${first === "P" ? "Set" : "set"} ${flag} to`],
  [/([Pp])ass (?=--)/g, (_, first) => (first === "P" ? "Set " : "set ")],
];

const CONTROL_OF_FLAG = {
  size: "Rows",
  mode: "Mode",
  teacher: "Teacher",
  rerank: "Reranker",
  "min-words": "Fewest words",
  "max-words": "Most words",
  shares: "Label shares",
  where: "Condition",
  "text-field": "Text column",
  "exclude-text-field": "Text column",
  "label-field": "Label column",
  encoding: "Encoding",
  format: "Format",
};

/** These have no control. A loaded request may hold them, and they are then listed among the active filters. */
const LISTED_FLAGS = [
  ...["tokens", "tokenizer", "neighbours", "share", "random-share", "max-source-share", "max-per-document"],
  ...["min-score", "documents", "records", "with-examples", "rerank-pool", "teacher-label", "keep", "keep-label"],
  ...["pool", "min-confidence"],
];

export function inPageWords(message) {
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  // What stands between straight quotes is the reader's own text.
  return reworded.replace(/"[^"]*"|(?<![\w-])--([a-z-]+)/g, (whole, flag) => (flag ? nameOf(flag) : whole));
}

function nameOf(flag) {
  if (Object.hasOwn(CONTROL_OF_FLAG, flag)) return `“${CONTROL_OF_FLAG[flag]}”`;
  return LISTED_FLAGS.includes(flag) ? `“${flag.replaceAll("-", " ")}”` : `--${flag}`;
}

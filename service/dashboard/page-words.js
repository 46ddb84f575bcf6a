// The service words its remedies for the shell. This rewords them to name the page's own controls.

const CONTROL_OF_FLAG = {
  "--size": "Rows",
  "--mode": "Mode",
  "--min-words": "Fewest words",
  "--max-words": "Most words",
  "--shares": "Label shares",
  "--where": "Condition",
  "--text-field": "Text column",
  "--label-field": "Label column",
  "--encoding": "Encoding",
};

// A pasted table is sent as a file named pasted.csv or the like. Unlike a chosen file, it has no column controls.
const PASTED_TABLE_REMEDY = /(pasted\.\w+ .*)Pass --(text|label)-field.*/;

export function inPageWords(message) {
  return message
    .replace(PASTED_TABLE_REMEDY, '$1Put a header above it, with "text" and "label" over those columns.')
    .replace(/Pass (?=--(text-field|label-field|encoding))/, "Fill in ")
    .replace(", or a test set (--test)", "")
    .replace(/--[a-z-]+/g, controlName);
}

function controlName(flag) {
  return flag in CONTROL_OF_FLAG ? `“${CONTROL_OF_FLAG[flag]}”` : flag;
}

// Reacts to a row being chosen in any of the widgets.

const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));

for (const widget of document.querySelectorAll('tracedrop-summary')) {
  widget.addEventListener('select', ({detail: {table, row}}) => {
    output.value = `Selected in ${table}: ${row.name ?? row.path ?? '(unnamed)'}`;
  });
}

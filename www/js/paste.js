// Opens the text or the files that are pasted on the page, as if they had been chosen with its button.

/** @param {ClipboardEvent} event */
function openPasted(event) {
  const {target, clipboardData} = event;
  const input = document.querySelector('input#files');
  const isForField = target instanceof HTMLElement && (target.isContentEditable || target.matches('textarea, input:not([type=file])'));
  if (isForField || event.defaultPrevented || !clipboardData || !(input instanceof HTMLInputElement)) return;

  // A spreadsheet offers a picture of the copied cells beside their text.
  const files = [...clipboardData.files].filter(({type}) => !type.startsWith('image/'));
  const text = clipboardData.getData('text/plain');
  if (files.length === 0 && text.trim() !== '') files.push(new File([text], 'Pasted text'));
  if (files.length === 0) return;

  event.preventDefault();
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  input.files = chosen.files;
  input.dispatchEvent(new Event('change', {bubbles: true}));
}

document.addEventListener('paste', openPasted);

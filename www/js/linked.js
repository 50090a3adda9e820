// The files that the page was opened for: the addresses in its query, or the bytes of the widget that opened it.

/** A host that has moved on never answers. */
const HANDOVER_WAIT_MS = 5000;

/** @param {unknown} given */
const filesIn = (given) => (Array.isArray(given) ? given.filter((file) => file instanceof File) : []);

/**
 * Only bytes are taken, never an address, so that no other site can make the page fetch with the user's credentials.
 * @returns {Promise<File[][] | undefined>}
 */
function handedOver() {
  return new Promise((resolve) => {
    setTimeout(resolve, HANDOVER_WAIT_MS);
    addEventListener('message', ({source, data}) => {
      if (source === window.opener && data?.tracedrop === 'open') resolve([filesIn(data.files), filesIn(data.baseline)]);
    });
    window.opener.postMessage({tracedrop: 'ready'}, '*');
  });
}

/** @returns {Promise<(File[] | string[] | undefined)[]>} the runs, and their baseline */
export async function linked() {
  const query = new URLSearchParams(location.search);
  const handed = query.has('handover') && window.opener ? await handedOver() : undefined;
  // The addresses may be out of this page's reach, and a reload has the kept files.
  if (handed) history.replaceState(history.state, '', location.pathname + location.hash);
  const lists = handed ?? [query.getAll('url'), query.getAll('baseline')];
  return lists.map((list) => (list.length > 0 ? list : undefined));
}

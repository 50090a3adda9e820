// Writes docs/ as the pages of the site's manual.
import {cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync} from 'node:fs';
import {Marked} from 'marked';

const OUTPUT = 'dist/manual';
/** The manual's first page. */
const CONTENTS = existsSync('docs/README.md') ? 'docs/README.md' : 'README.md';

/** @param {string} path of a Markdown file */
const pageName = (path) => path.replace(/^.*\//, '').replace('README', 'index').replace(/\.md\b/, '.html');

/**
 * As GitHub makes them, so that a link to a section works in both places.
 * @param {string} heading
 */
const anchorOf = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-');

const markdown = new Marked({
  walkTokens(token) {
    const isOwn = (token.type === 'link' || token.type === 'image') && !/^(\w+:|#)/.test(token.href);
    if (!isOwn) return;
    token.href = /\.md(#|$)/.test(token.href) ? pageName(token.href) : token.href.replace(/^docs\//, '');
  },
  renderer: {
    heading({tokens, depth, text}) {
      return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
    },
  },
});

/** @param {string} path */
function writePage(path) {
  const html = markdown.parse(readFileSync(path, 'utf8'), {async: false});
  const title = /<h1[^>]*>(.*?)<\/h1>/.exec(html)?.[1].replace(/<[^>]+>/g, '') ?? 'Manual';
  // What scrolls sideways on a phone must take the focus, to be scrolled by keys.
  const body = html.replace(/<(table|pre)>/g, '<$1 tabindex="0">');
  writeFileSync(`${OUTPUT}/${pageName(path)}`, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · tracedrop</title>
<link rel="icon" href="../icon.svg">
<link rel="stylesheet" href="manual.css">
<nav><a href="../">tracedrop</a> <a href="index.html">Manual</a></nav>
<main>
${body}</main>
</html>
`);
}

mkdirSync(OUTPUT, {recursive: true});
cpSync('docs', OUTPUT, {recursive: true, filter: (path) => !path.endsWith('.md')});
cpSync('www/styles/manual.css', `${OUTPUT}/manual.css`);
const pages = readdirSync('docs').filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`);
for (const path of new Set([CONTENTS, 'CHANGELOG.md', ...pages])) writePage(path);

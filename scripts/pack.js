// Packs the built site as the npm package, in target/. The page is in it because the widget links to the page.

import {execFileSync} from 'node:child_process';
import {cpSync, readFileSync, rmSync, writeFileSync} from 'node:fs';

const FOLDER = 'target/npm';
const version = /^version = "(.*)"$/m.exec(readFileSync('Cargo.toml', 'utf8'))?.[1];

rmSync(FOLDER, {recursive: true, force: true});
cpSync('dist', FOLDER, {recursive: true});
cpSync('LICENSE', `${FOLDER}/LICENSE`);
cpSync('docs/embedding.md', `${FOLDER}/README.md`);
const manifest = {
  name: 'tracedrop',
  version,
  description: 'Summarises GPU, HPC and C++ profiler output, in a browser widget or in Node.',
  license: 'MIT',
  type: 'module',
  engines: {node: '>=20'},
  types: './summarize.d.ts',
  exports: {
    '.': {types: './summarize.d.ts', node: './node.js', default: './summarize.js'},
    './widget.js': {types: './widget.d.ts', default: './widget.js'},
    './package.json': './package.json',
  },
};
writeFileSync(`${FOLDER}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
const tarball = execFileSync('npm', ['pack', '--silent', '--pack-destination', '..'], {cwd: FOLDER, encoding: 'utf8'});
console.log(`packed dist/ as target/${tarball.trim()}`);

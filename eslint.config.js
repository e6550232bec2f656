import js from '@eslint/js';
import globals from 'globals';

const markup = 'Names from a result must stay text: build elements with ui/dom.js.';

export default [
  { ignores: ['build*/', 'instr-*/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['cube-viewer/page/**/*.js'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: markup,
        })),
      ],
    },
  },
  {
    // Tests run in Node.js and hand functions to the browser.
    files: ['**/*.mjs'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];

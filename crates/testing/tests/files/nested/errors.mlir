// RUN: --split-input-file --verify-diagnostics
? // expected-error {{}}
// -----
? // expected-error {{}}

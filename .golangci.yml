version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [comments, std-error-handling]
    paths: [node_modules]
  settings:
    gocognit:
      min-complexity: 25
    depguard:
      # Imports point down this list and never up: cmd, editor, nodes, runtime, engine, flows.
      rules:
        flows:
          files: ["${base-path}/flows/**", "!$test"]
          deny:
            - pkg: pinflow/engine
            - pkg: pinflow/runtime
            - pkg: pinflow/nodes
            - pkg: pinflow/editor
        engine:
          files: ["${base-path}/engine/**", "!$test"]
          deny:
            - pkg: pinflow/runtime
            - pkg: pinflow/nodes
            - pkg: pinflow/editor
            - {pkg: "os$", desc: the engine touches no disk}
            - {pkg: "net/http", desc: the engine touches no network}
        runtime:
          files: ["${base-path}/runtime/**", "!$test"]
          deny:
            - pkg: pinflow/nodes
            - pkg: pinflow/editor
        nodes:
          files: ["${base-path}/nodes/**", "!$test"]
          deny:
            - pkg: pinflow/editor
        store:
          files: ["!${base-path}/runtime/store/**", "!$test"]
          deny:
            - {pkg: go.etcd.io/bbolt, desc: only runtime/store knows which store it is}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pinflow]

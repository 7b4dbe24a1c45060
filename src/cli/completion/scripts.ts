// Each script holds the table as a function, finds the command so far, and looks up what can follow. Files are the fallback.
import type { CompletionTable } from './table.js';

function posixTable(table: CompletionTable): string {
  const cases = table.map(([key, words]) => `    '${key}') printf '%s\\n' ${words.join(' ')} ;;`);
  return `_kplan_table() {
  case "$1" in
${cases.join('\n')}
  esac
}

# Takes the words after "kplan", the last one unfinished.
_kplan_candidates() {
  local so_far=kplan flag=
  while [ $# -gt 1 ]; do
    if [ -n "$flag" ]; then
      [ "$1" = "=" ] || flag=
    elif _kplan_table "$so_far:valued" | grep -qxF -e "$1"; then
      flag=$1
    elif _kplan_table "$so_far:" | grep -qxF -e "$1"; then
      so_far="$so_far $1"
    fi
    shift
  done
  case "$flag:$1" in
    :-*) _kplan_table "\${so_far}:flags" ;;
    *) _kplan_table "$so_far:$flag" ;;
  esac
}
`;
}

function bash(table: CompletionTable): string {
  return `# Add to ~/.bashrc: source <(kplan completion bash)
${posixTable(table)}
_kplan() {
  local current=\${COMP_WORDS[COMP_CWORD]#=}
  COMPREPLY=($(compgen -W "$(_kplan_candidates "\${COMP_WORDS[@]:1:COMP_CWORD}")" -- "$current"))
}
complete -o default -F _kplan kplan
`;
}

function zsh(table: CompletionTable): string {
  return `#compdef kplan
# Add to ~/.zshrc, after compinit: source <(kplan completion zsh)
${posixTable(table)}
_kplan() {
  local -a candidates
  local -a typed=("\${(@)words[2,CURRENT]}")
  compset -P 1 '--*=' && typed[-1]=("\${typed[-1]%%=*}" "$PREFIX")
  candidates=($(_kplan_candidates "\${typed[@]}"))
  compadd -a candidates || _files
}
if [ "\${funcstack[1]}" = _kplan ]; then _kplan "$@"; else compdef _kplan kplan; fi
`;
}

function fish(table: CompletionTable): string {
  const cases = table.map(([key, words]) => `        case '${key}'\n            printf '%s\\n' ${words.join(' ')}`);
  return `# Save with: kplan completion fish > ~/.config/fish/completions/kplan.fish
function __kplan_table
    switch $argv[1]
${cases.join('\n')}
    end
end

function __kplan_candidates
    set -l so_far kplan
    set -l flag ''
    for word in (commandline -opc)[2..-1]
        if test -n "$flag"
            set flag ''
        else if contains -- $word (__kplan_table "$so_far:valued")
            set flag $word
        else if contains -- $word (__kplan_table "$so_far:")
            set so_far "$so_far $word"
        end
    end
    if test -z "$flag"; and string match -q -- '-*' (commandline -ct)
        set flag flags
    end
    __kplan_table "$so_far:$flag" | string match -- (commandline -ct)'*'
end

complete -c kplan -n 'count (__kplan_candidates) >/dev/null' -f -a '(__kplan_candidates)'
`;
}

export const SCRIPTS: ReadonlyMap<string, (table: CompletionTable) => string> = new Map(
  Object.entries({ bash, zsh, fish }),
);

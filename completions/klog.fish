# Completion of klog's tools in fish: source this file.

function __klog_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor | string unescape)
    set -l tool (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    command --query $tool; and command $tool --complete $words "$word" 2>/dev/null
end

for tool in klog klog-{append,read,topic,dump,index,check,retain,compact,group,serve,replicate,mirror,cluster}
    complete --command $tool --no-files --arguments '(__klog_complete)'
end

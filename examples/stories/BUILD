[
    sh_test(
        name = "story{}_test".format(story),
        srcs = ["stories.sh"],
        args = [
            story,
            "$(rootpath //tools:convcheck)",
        ],
        data = ["//tools:convcheck"],
    )
    for story in "12345".elems()
]

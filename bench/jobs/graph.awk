# gawk's job in the benchmark: parses a made-up road map and finds the shortest ways through it.
function search(from,    queue, head, tail, town, other) {
    delete distance
    distance[queue[tail = head = 1] = from] = 0
    while (head <= tail)
        for (other in road[town = queue[head++]])
            if (!(other in distance) || distance[town] + road[town][other] < distance[other])
                distance[queue[++tail] = other] = distance[town] + road[town][other]
}
BEGIN {
    srand(1)
    for (i = 0; i < 6000; i++) {
        $0 = sprintf("town-%d town-%d %.1fkm", rand() * 1200, rand() * 1200, 1 + rand() * 90)
        gsub(/town-|km/, "")
        road[$1][$2] = road[$2][$1] = $3 + 0
    }
    for (i = 0; i < 5; i++) {
        search(i)
        count = asort(distance, sorted)
        print i, count, sorted[count]
    }
}

# Perl's job in the benchmark: makes up a web server's log, parses it and reports on it.
use strict;
use warnings;
srand 1;
my (%bytes, %pages);
for my $i (1 .. 14000) {
    my $line = sprintf '%s - [%02d:%02d] "%s /%s/%x.html?q=%d" %d %d',
        join('.', map { int rand 6 } 1 .. 4), rand 24, rand 60, (qw(GET POST HEAD))[rand 3],
        (qw(news shop docs blog))[rand 4], rand 500, $i, (200, 200, 304, 404)[rand 4], rand 9000;
    my ($host, $method, $url, $status, $size) = $line =~ /^(\S+) - \[.*?\] "(\w+) (\S+)" (\d+) (\d+)$/;
    $url =~ s/\?.*//;
    $bytes{$host} += $size if $status == 200;
    push @{ $pages{ (split m{/}, $url)[2] }{ lc $method } }, $host;
}
print "$_ $bytes{$_}\n" for sort { $bytes{$b} <=> $bytes{$a} or $a cmp $b } keys %bytes;
print "$_ ", join(',', sort keys %{ $pages{$_} }), "\n" for sort keys %pages;

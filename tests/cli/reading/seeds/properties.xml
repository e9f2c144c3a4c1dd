<?xml version="1.0"?>
<property-set xmlns="http://mcc.lip6.fr/">
<property><id>bound</id><description>The cart</description>
<formula><place-bound><place>cart</place><place>paid</place></place-bound></formula></property>
<property><id>CTL</id><formula><exists-path><until>
<before><negation><is-fireable><transition>defer</transition></is-fireable></negation></before>
<reach><all-paths><next><integer-le><integer-constant>1</integer-constant>
<integer-sum><tokens-count><place>paid</place></tokens-count><integer-constant>2</integer-constant></integer-sum>
</integer-le></next></all-paths></reach>
</until></exists-path></formula></property>
<property><id>LTL</id><formula><all-paths><globally><finally><disjunction>
<is-fireable><transition>pay</transition></is-fireable>
<conjunction><deadlock/><true/></conjunction>
</disjunction></finally></globally></all-paths></formula></property>
</property-set>
